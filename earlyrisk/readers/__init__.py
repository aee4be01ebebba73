"""Files of posts and labels, as people have them."""
