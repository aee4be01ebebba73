"""How well users and texts are judged."""
