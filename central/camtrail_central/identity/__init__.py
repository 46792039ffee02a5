"""Who is who: matching tracks into people, on a site layout that is learned from them."""
