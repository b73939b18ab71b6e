# A named boolean state of the environment, such as an open door.

string name
bool active
