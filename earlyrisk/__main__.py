from earlyrisk.cli import main

main()
