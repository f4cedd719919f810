# Why a controller did what it did.
std_msgs/Header header
string text
string[] names
float64[] values  # one for each name, from 0 to 1, such as the fuzzy driver's memberships
