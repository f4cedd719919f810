Cone[] track
