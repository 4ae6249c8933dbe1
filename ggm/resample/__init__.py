"""Bootstrap, group comparison and the workers that run them."""
