"""What is offered to the posterior. Nothing here decides a finding."""
