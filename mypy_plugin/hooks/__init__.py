"""What mypy calls while it checks a module."""
