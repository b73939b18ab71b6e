# A detection that cannot be read or placed in the scene.

string name
string reason
