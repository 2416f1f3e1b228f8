from aftermath.cli import main

main()
