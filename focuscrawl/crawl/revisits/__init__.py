"""A cycle of `refresh`: visiting stored pages again, and fetching what they have come to link to."""
