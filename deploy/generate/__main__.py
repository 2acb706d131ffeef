from deploy.generate import manifests
from deploy.generate.files import from_code

if __name__ == "__main__":
    # The manifests hold the others, so they are made last.
    for make in (from_code, manifests.rendered):
        for path, text in make().items():
            path.write_text(text, encoding="utf-8", newline="\n")
