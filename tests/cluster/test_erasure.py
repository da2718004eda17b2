"""Erasing a user, with PostgreSQL."""

from scripted_arena import scripted_arena
from test_privacy import check_erasure


def test_an_erasure_leaves_the_user_in_no_row_and_no_new_backup(serve, postgres, tmp_path):
    with scripted_arena(serve(database_url=postgres.new_database(), retirement="off")) as arena:
        check_erasure(arena, tmp_path)
