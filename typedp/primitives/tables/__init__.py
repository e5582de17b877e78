"""Private tables: schemas, row expressions, operators and the engines that run them."""
