"""The engine, and the worker that runs it between Kafka and Redis."""
