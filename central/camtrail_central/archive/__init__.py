"""What central stores: a shard of facts for each day of arrival, and one catalogue."""
