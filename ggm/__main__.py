from ggm.cli import main

main()
