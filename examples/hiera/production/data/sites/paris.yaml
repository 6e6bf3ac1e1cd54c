ntp::servers:
  - ntp.paris.example.com
profile::packages: ["--telnet", jq]
