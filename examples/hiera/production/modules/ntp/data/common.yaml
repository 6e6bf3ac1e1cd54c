ntp::iburst: true
