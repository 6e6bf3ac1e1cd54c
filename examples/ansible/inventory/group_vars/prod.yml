log_level: warning
