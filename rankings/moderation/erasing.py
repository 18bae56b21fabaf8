from rankings.moderation.erasure import erase_player

__all__ = ["erase_player"]
