"""Kafka: connections, topics, routing, the ledger and Faust's transport."""
