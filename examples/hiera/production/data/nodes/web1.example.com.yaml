ntp::iburst: false
