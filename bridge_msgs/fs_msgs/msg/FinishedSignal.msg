std_msgs/Header header
bool placeholder
