# The computer is overloaded for five seconds: it sees late, and answers late.
format: 1
events:
  - {at: {along_m: 30}, for_s: 5, delay: {perception: 0.2, command: 0.1}}
