from syncdance.cli import main

main()
