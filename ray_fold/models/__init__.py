"""What is minimised: AB chains, HP chains and users’ objectives."""
