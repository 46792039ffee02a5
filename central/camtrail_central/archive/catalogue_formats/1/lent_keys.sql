-- Each speaks for one recording, from a worker of a cluster.
CREATE TABLE lent_keys (key TEXT PRIMARY KEY);
