"""What the case store leaves to the database itself. test_days.py works cases on PostgreSQL."""

import psycopg
import pytest

from scripts.postgres import Postgres
from scripts.serving import Serve

RECORD = """
INSERT INTO console_account (id, password, username, name, role, is_active)
VALUES (1, '!', 'ana', 'Ana', 'reviewer', true);
INSERT INTO console_auditrecord (at, account_id, action, detail)
VALUES (now(), 1, 'signed_in', 'as written')
"""


def test_it_refuses_to_change_the_audit_log(tmp_path, toy_model_file):
    with (
        Postgres(tmp_path / "postgres") as server,
        Serve(tmp_path, database=server.url, model=toy_model_file),
        psycopg.connect(server.url, autocommit=True) as database,
    ):
        database.execute(RECORD)
        for change in (
            "UPDATE console_auditrecord SET detail = ''",
            "DELETE FROM console_auditrecord",
            "TRUNCATE console_auditrecord",
            "TRUNCATE console_account CASCADE",
        ):
            with pytest.raises(psycopg.DatabaseError, match="cannot be changed"):
                database.execute(change)
        kept = database.execute("SELECT detail FROM console_auditrecord").fetchall()
        assert kept == [("as written",)]
