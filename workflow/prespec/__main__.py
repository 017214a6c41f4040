from prespec.cli.main import main

main()
