-- A role and a schema for each service, and no way from one to another's. Run it with psql 15 or
-- later, as an administrator, in Yanshi's database, with the passwords in the environment.
-- Running it again sets the passwords anew.
\set ON_ERROR_STOP on
\getenv ingest INGEST_PASSWORD
\getenv judge JUDGE_PASSWORD
\getenv responder RESPONDER_PASSWORD
\getenv memory MEMORY_PASSWORD
\getenv outbox OUTBOX_PASSWORD
\getenv backup BACKUP_PASSWORD
\getenv restore RESTORE_PASSWORD

BEGIN;
CREATE TEMPORARY TABLE wanted (name, password, is_service) ON COMMIT DROP AS VALUES
  ('yanshi_ingest', :'ingest', true),
  ('yanshi_judge', :'judge', true),
  ('yanshi_responder', :'responder', true),
  ('yanshi_memory', :'memory', true),
  ('yanshi_outbox', :'outbox', true),
  ('yanshi_backup', :'backup', false),
  ('yanshi_restore', :'restore', false);

SELECT format('CREATE ROLE %I LOGIN', name) FROM wanted WHERE to_regrole(name) IS NULL \gexec
SELECT format('ALTER ROLE %I PASSWORD %L', name, password),
       format('GRANT CONNECT ON DATABASE %I TO %I', current_database(), name)
FROM wanted \gexec

-- An administrator who is no superuser can give a schema only to a role that they belong to.
SELECT format('GRANT %I TO CURRENT_USER', name),
       format('CREATE SCHEMA IF NOT EXISTS %1$I AUTHORIZATION %1$I', name),
       -- A backup reads everything, and a restore acts as each service in turn.
       format('GRANT USAGE ON SCHEMA %I TO yanshi_backup', name),
       format('GRANT SELECT ON ALL TABLES IN SCHEMA %I TO yanshi_backup', name),
       format('ALTER DEFAULT PRIVILEGES FOR ROLE %1$I IN SCHEMA %1$I'
              ' GRANT SELECT ON TABLES TO yanshi_backup', name),
       format('GRANT %I TO yanshi_restore', name)
FROM wanted WHERE is_service \gexec
COMMIT;
