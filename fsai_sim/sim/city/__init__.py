"""Many cars on a network of roads: layouts, the traffic world and its grid sensor."""
