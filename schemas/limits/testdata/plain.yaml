command: rm *.log && echo a&b c*d
