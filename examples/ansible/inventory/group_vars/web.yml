http_port: 8080
log_level: info
