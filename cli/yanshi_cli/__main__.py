from yanshi_cli.main import main

main()
