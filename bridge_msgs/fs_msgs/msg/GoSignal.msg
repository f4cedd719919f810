std_msgs/Header header
string mission
string track
