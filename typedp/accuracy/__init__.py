"""How far noise strays: error bars and plans. Nothing here sees a private value or plays a part in privacy."""
