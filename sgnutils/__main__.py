from sgnutils.cli import main

main()
