module driver

go 1.23

require rostrum v0.0.0

replace rostrum => ../../../../clients/go
