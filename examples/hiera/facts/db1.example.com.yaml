site: oslo
os:
  family: RedHat
