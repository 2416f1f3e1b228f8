from django import forms

from aftermath.accounts.models import AccountRole, User


class NewUserForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username", "role"]
        help_texts = {
            "username": "",
            "role": "A viewer reads results. A member also uploads and runs. An admin also manages the installation.",
        }

    def clean_username(self) -> str:
        name: str = User.normalize_username(self.cleaned_data["username"])
        if taken := User.namesake(name):
            raise forms.ValidationError(f"A user named {taken} already exists.")
        return name


class AccessForm(forms.Form):
    role = forms.ChoiceField(choices=[*AccountRole.choices, ("disabled", "Disabled")])


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What the token is for")
