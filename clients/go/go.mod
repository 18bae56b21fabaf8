module rostrum

go 1.23
