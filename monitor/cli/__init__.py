"""Commands. They import services inside their bodies, so that `--help` stays quick."""
