from minerisk.cli import main

main()
