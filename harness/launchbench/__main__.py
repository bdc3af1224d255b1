from launchbench.cli import main

main()
