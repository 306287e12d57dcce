from ray_fold.cli import main

main(prog_name="ray-fold")
