"""The tables that go with a shop's operations or a project's tasks. ``plant`` joins them."""
