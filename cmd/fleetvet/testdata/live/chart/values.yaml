app: web
level: info
