from contextlib import contextmanager
from unittest.mock import patch

from django.db import connection

from rankings.core import sql


@contextmanager
def statements_run():
    """The SQL sent in the block. Django's own tools miss what `sql.run` sends to MySQL."""
    texts, run_on_mysql = [], sql._run_on_mysql

    def through_django(execute, text, *rest):
        texts.append(text)
        return execute(text, *rest)

    def past_django(statements):
        texts.extend(statement.text for statement in statements)
        return run_on_mysql(statements)

    with (
        connection.execute_wrapper(through_django),
        patch.object(sql, "_run_on_mysql", past_django),
    ):
        yield texts
