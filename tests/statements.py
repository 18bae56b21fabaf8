from contextlib import contextmanager
from unittest.mock import patch

from django.db import connection

from rankings.core import sql
from rankings.core.sql import running


@contextmanager
def before_each_statement(notice):
    """Calls `notice` with all SQL in the block. Django's own tools miss what `sql.run` sends."""
    runner = "_run_on_mysql" if sql.MYSQL else "_run_on_sqlite"
    run = getattr(running, runner)

    def through_django(execute, text, *rest):
        notice(text)
        return execute(text, *rest)

    def past_django(statements, *rest):
        for statement in statements:
            notice(statement.text)
        return run(statements, *rest)

    with connection.execute_wrapper(through_django), patch.object(running, runner, past_django):
        yield


@contextmanager
def statements_run():
    texts = []
    with before_each_statement(texts.append):
        yield texts
