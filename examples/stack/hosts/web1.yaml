db:
  port: 6432
tags: [canary]
