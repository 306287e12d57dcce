"""Many runs: experiments from a file, and sweeps with Optuna, which nothing else imports."""
