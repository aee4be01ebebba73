"""The worker: the engine between Kafka and Redis, each alert sent once."""
